FROM python:3.11-slim

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt '/source[cluster]' \
    && useradd --create-home --uid 1000 overheard

USER overheard
WORKDIR /home/overheard
EXPOSE 8000
ENTRYPOINT ["overheard"]
# Off loopback, `serve` refuses to start without OVERHEARD_TOKEN.
CMD ["serve", "--host", "0.0.0.0"]
