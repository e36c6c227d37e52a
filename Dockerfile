FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home portaria \
    && install --directory --owner portaria --mode 700 /app/data
COPY --from=build /src/target/release/portaria /usr/local/bin/portaria

# The default paths of portaria.toml and data/ are relative to this folder.
WORKDIR /app
VOLUME /app/data
USER 10001
ENV PORTARIA_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["portaria"]
CMD ["serve"]
