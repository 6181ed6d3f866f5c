global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: landfall
    authorization:
      credentials_file: /run/landfall-page-key # The value of Http.Secret.
    static_configs:
      - targets: [landfall:8080]
