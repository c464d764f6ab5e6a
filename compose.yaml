# docker compose up          one service, on 127.0.0.1:8080
# docker compose up proxy    three replicas behind nginx, on 127.0.0.1:8081

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than enetd's drain.
  stop_grace_period: 40s

x-enetd: &enetd
  <<: *locked-down
  build:
    context: .
    # The Dockerfile's defaults again, since Compose 1 would pass an unset variable as empty.
    args:
      BUILD_IMAGE: ${BUILD_IMAGE:-rust:1.95-slim-bookworm}
      RUN_IMAGE: ${RUN_IMAGE:-gcr.io/distroless/cc-debian12}
  # Passed on only if it is set.
  environment: [ENETD_API_KEY]
  # enetd reads this limit and gives half of it to jobs.
  mem_limit: ${MEMORY_LIMIT:-4g}

services:
  enetd:
    <<: *enetd
    ports: ["127.0.0.1:${SERVICE_PORT:-8080}:8080"]

  replica:
    <<: *enetd
    profiles: [replicas]
    networks: [replicas]
    deploy:
      replicas: 3

  proxy:
    <<: *locked-down
    profiles: [replicas]
    image: ${PROXY_IMAGE:-nginx:1.30-alpine}
    entrypoint: [nginx, -e, stderr, -c, /etc/nginx/nginx.conf]
    user: "65534:65534"
    stop_signal: SIGQUIT
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
      # Request bodies wait here, so that they can be sent again.
      - /tmp
    networks: [default, replicas]
    ports: ["127.0.0.1:${PROXY_PORT:-8081}:8080"]
    depends_on:
      replica:
        condition: service_healthy

networks:
  replicas:
    internal: true
