services:
  bea:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - bea:/data
    logging:
      options: {max-size: 10m, max-file: "3"}

volumes:
  bea:
