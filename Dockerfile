# An image of onmt-server, for CPUs. docs/installing.md shows how to run it.
FROM debian:12-slim AS build
COPY . /source
RUN /source/scripts/build-wheel.sh /wheels

FROM python:3.11-slim-bookworm
RUN --mount=from=build,source=/wheels,target=/wheels pip install --no-cache-dir /wheels/*.whl
RUN useradd --create-home onmt && install -d -o onmt /home/onmt/.cache
USER onmt
# Downloaded and converted models are kept here.
VOLUME /home/onmt/.cache
EXPOSE 7784
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:7784/health')"]
ENTRYPOINT ["onmt-server", "-host", "0.0.0.0"]
CMD ["-h"]
