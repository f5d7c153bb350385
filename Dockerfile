FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/crewline && /opt/crewline/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/crewline /opt/crewline
# The embedded PostgreSQL needs a user that has a name.
RUN useradd --uid 10001 --create-home crewline && install -d -o crewline -g crewline -m 700 /data
ENV PATH=/opt/crewline/bin:$PATH CREWLINE_DATA_DIR=/data CREWLINE_HOST=0.0.0.0 CREWLINE_PORT=8470
USER 10001
WORKDIR /home/crewline
VOLUME /data
EXPOSE 8470
# Not urlopen, which would obey the HTTP_PROXY that Docker can put into every container.
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['CREWLINE_PORT'])); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
CMD ["crewline", "serve"]
