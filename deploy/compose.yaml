# A local trial with no Azure: docker compose -f deploy/compose.yaml up --build
name: landfall

services:
  landfall:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    read_only: true
    restart: unless-stopped
    stop_grace_period: 40s
    environment:
      LANDFALL_SECRET_PAGE_KEY: ${LANDFALL_PAGE_KEY:-only-for-a-local-trial}
    ports:
      - 127.0.0.1:8080:8080
    tmpfs:
      - /tmp
    volumes:
      - ./trial:/config:ro
      - data:/data

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
    configs:
      - { source: page-key, target: /run/landfall-page-key }

# Without the key, Prometheus would not get the series that name an object.
configs:
  page-key:
    content: ${LANDFALL_PAGE_KEY:-only-for-a-local-trial}

volumes:
  data:
