# Both bases are arguments, for mirrors and for machines that cannot pull. They must share a glibc.
ARG BUILD_IMAGE=rust:1.95-slim-bookworm
ARG RUN_IMAGE=gcr.io/distroless/cc-debian12

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
# .dockerignore lets in only what the binary is made from.
COPY . .
RUN cargo build --release --locked

FROM ${RUN_IMAGE}
COPY --from=build /src/target/release/enetd /usr/local/bin/enetd
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# Loopback is out of reach in a container, so the published port decides who may call.
ENV ENETD_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=2s --timeout=3s --retries=5 CMD ["/usr/local/bin/enetd", "--health-check"]
ENTRYPOINT ["/usr/local/bin/enetd"]
