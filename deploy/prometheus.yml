global:
  scrape_interval: 15s

scrape_configs:
  # Compose's DNS gives one address for each replica.
  - job_name: sentinel
    authorization:
      credentials_file: /run/secrets/metrics_token
    dns_sd_configs:
      - names: [web, worker]
        type: A
        port: 8080
