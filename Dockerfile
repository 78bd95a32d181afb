# The server with builtin:moderation. See docs/guides/deployment.md.

FROM debian:trixie-slim AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends binutils busybox-static ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
# The cache has the compiler, the libraries, ccache's objects and the downloaded encoder.
RUN --mount=type=cache,target=/root/.cache \
    ./comity --version && deploy/assemble-root build/comity /image

# tests/program/test_image.py interprets this stage.
FROM scratch
COPY --from=build /image /
ENV COMITY_MODERATION_MODEL=/usr/share/comity/moderation \
    COMITY_HOST=0.0.0.0 \
    HF_HUB_OFFLINE=1
USER 65532:65532
# Fails the build if a library or a model file is missing or unreadable.
RUN --network=none ["/usr/bin/comity", "predict", "--text", "Hello"]
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["/usr/bin/wget", "-q", "-Y", "off", "-O", "-", "http://127.0.0.1:8080/ready"]
ENTRYPOINT ["/usr/bin/comity"]
CMD ["serve"]
