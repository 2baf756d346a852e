# See "In a container" in docs/service.md. `.ci/container.py` runs these commands.
FROM python:3.11-slim
WORKDIR /app
ENV PATH=/app/venv/bin:$PATH NUMBA_CACHE_DIR=/app/kernels
COPY pyproject.toml README.md source/
COPY fastsep source/fastsep
COPY server source/server
RUN python3 -m venv venv && pip install --quiet --no-cache-dir ./source && fastsep compile
USER 65534:65534
ENV FASTSEP_LISTEN_HOST=0.0.0.0
EXPOSE 50051
ENTRYPOINT ["fastsep", "serve"]
