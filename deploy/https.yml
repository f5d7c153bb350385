# Adds HTTPS at CREWLINE_DOMAIN to docker-compose.yml. See docs/deployment.md.
x-server: &server
  environment:
    CREWLINE_PUBLIC_URL: https://${CREWLINE_DOMAIN:?put your domain name in .env}

services:
  server-1: *server
  server-2: *server
  proxy:
    environment:
      PROXY_ADDRESS: ":8470 ${CREWLINE_DOMAIN:?put your domain name in .env}"
    ports: ["80:80", "443:443"]
