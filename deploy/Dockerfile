# Build from the repository's root. The last stage, `server`, is the default.
FROM python:3.12-slim AS base
ENV HF_HOME=/opt/models PYTHONUNBUFFERED=1
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
# `doctor` fetches the models, so that a running container needs no hub and no writable disk.
RUN pip install --no-cache-dir '/source[aws,cockroach,postgres]' \
    && anamnesis doctor --db :memory: \
    && chmod -R a+rX /opt/models \
    && rm -r /source

FROM base AS lambda
ENV HOME=/tmp
RUN pip install --no-cache-dir awslambdaric
ENTRYPOINT ["python", "-m", "awslambdaric"]
CMD ["anamnesis.integrations.aws.chat"]

FROM base AS server
RUN useradd --create-home anamnesis
USER anamnesis
EXPOSE 8765
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/health')"]
ENTRYPOINT ["anamnesis"]
CMD ["serve", "--http", "--host", "0.0.0.0"]
