# From the repository's root: docker build -f ops/deploy/Dockerfile -t fortunes-tower .

FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY schemas schemas
COPY service service
COPY workers workers
COPY ops ops
RUN python -m venv /opt/tower && /opt/tower/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/tower /opt/tower
COPY service/store/files/default-tables.toml /etc/fortunes-tower/tables.toml
COPY ops/deploy/tables-eur.toml /etc/fortunes-tower/
RUN useradd --uid 10001 --no-create-home tower && install -d -o tower -m 700 /data
USER 10001
ENV PATH=/opt/tower/bin:$PATH FORTUNES_TOWER_DATA_DIR=/data FORTUNES_TOWER_HOST=0.0.0.0
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["fortunes-tower"]
CMD ["serve"]
