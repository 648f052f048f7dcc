FROM node:26-slim AS build
WORKDIR /build
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /opt/skidway
COPY package.json LICENSE ./
COPY config/skidway.schema.json config/
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/dist dist
RUN ln -s /opt/skidway/dist/skidway.cjs /usr/local/bin/skidway && install -d -o node -m 0700 /var/lib/skidway
USER 1000:1000
# Without its state, a new container would forward everything again.
VOLUME /var/lib/skidway
ENTRYPOINT ["skidway"]
CMD ["run", "--config", "/etc/skidway/skidway.yaml", "--state-dir", "/var/lib/skidway"]
