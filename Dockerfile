FROM node:22-bookworm AS build
WORKDIR /opt/gate
COPY . .
# Installing also builds dist/.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/*
# One account for each side. A volume takes its owner from the folder on which it is first mounted.
RUN groupadd --gid 10001 gate-api && useradd --uid 10001 --gid 10001 gate-api \
    && groupadd --gid 10002 gate-promoter && useradd --uid 10002 --gid 10002 gate-promoter \
    && mkdir -p /gate/data /gate/secrets \
    && install -d -m 700 -o gate-api -g gate-api /gate/data/api \
    && install -d -m 700 -o gate-promoter -g gate-promoter /gate/data/promoter
COPY --from=build /opt/gate /opt/gate
RUN ln -s /opt/gate/dist/cli/main.js /usr/local/bin/gate
WORKDIR /gate
USER 10001:10001
ENTRYPOINT ["gate"]
CMD ["--help"]
