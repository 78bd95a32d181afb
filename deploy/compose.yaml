# See docs/guides/deployment.md.
name: comity
services:
  comity:
    build: ..
    image: comity
    environment:
      COMITY_API_KEY: ${COMITY_API_KEY:?Set it in the environment or in deploy/.env}
      COMITY_LOG_FORMAT: json
      # Equal to `cpus`. The default is one thread per core of the host, whatever the quota.
      COMITY_THREADS: "2"
    ports:
      # Loopback only, since the server has no TLS.
      - 127.0.0.1:8080:8080
    cpus: 2
    mem_limit: 1536m
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 15s
