FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/crewline && /opt/crewline/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/crewline /opt/crewline
# The embedded PostgreSQL needs a user that has a name.
RUN useradd --uid 10001 --create-home crewline && install -d -o crewline -g crewline -m 700 /data
ENV PATH=/opt/crewline/bin:$PATH CREWLINE_DATA_DIR=/data CREWLINE_HOST=0.0.0.0
USER 10001
WORKDIR /home/crewline
VOLUME /data
EXPOSE 8470
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/readyz')"]
CMD ["crewline", "serve"]
