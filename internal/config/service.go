package config

// Service holds the settings of serve and worker.
type Service struct {
	Listen      string `key:"listen"`
	PublicURL   string `key:"public_url"`
	AdminToken  string `key:"admin_token"`
	LocalRoot   string `key:"local_root"`
	DatabaseURL string `key:"database_url" env:"DATABASE_URL"`
	RedisURL    string `key:"redis_url" env:"REDIS_URL"`
}

func defaultService() Service { return Service{Listen: "127.0.0.1:8080"} }
