global:
  scrape_interval: 15s

scrape_configs:
  # Compose's DNS gives one address for each replica.
  - job_name: sentinel
    dns_sd_configs:
      - names: [web, worker]
        type: A
        port: 8080
