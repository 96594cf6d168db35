FROM python:3.13-slim AS build
ARG EXTRAS=all
COPY . /source
RUN python -m venv /opt/bea && /opt/bea/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.13-slim
# For the headless Minecraft body.
COPY --from=node:22-slim /usr/local/bin/node /usr/local/bin/node
COPY --from=node:22-slim /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
COPY --from=build /opt/bea /opt/bea
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && useradd --uid 1000 --create-home --home-dir /data bea
# Her home, and the models that she downloads, are both on the one volume.
ENV PATH=/opt/bea/bin:$PATH HOME=/data BEA_HOME=/data/home
USER 1000
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
ENTRYPOINT ["bea"]
CMD ["--web", "--host", "0.0.0.0", "--port", "8000"]
