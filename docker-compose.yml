# Elasticsearch and the web app, with TLS and passwords on. docs/cluster.md shows the first run.
name: overheard

services:
  # Makes a certificate once. It is its own authority, and only Elasticsearch gets its key.
  certificate:
    build: .
    user: root
    network_mode: none
    volumes:
      - tls:/tls
      - authority:/authority
    entrypoint: [sh, -ec]
    command:
      - |
        test -f /tls/certificate.pem || openssl req -x509 -newkey rsa:3072 -nodes -days 3650 \
          -subj /CN=elasticsearch -keyout /tls/key.pem -out /tls/certificate.pem \
          -addext subjectAltName=DNS:elasticsearch,DNS:localhost,IP:127.0.0.1
        chown -R 1000:0 /tls
        cp /tls/certificate.pem /authority/ca.pem

  elasticsearch:
    image: &elasticsearch docker.elastic.co/elasticsearch/elasticsearch:9.5.4
    depends_on:
      certificate: { condition: service_completed_successfully }
    environment:
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in .env, as docs/cluster.md shows}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "true"
      xpack.security.http.ssl.key: certs/key.pem
      xpack.security.http.ssl.certificate: certs/certificate.pem
    volumes:
      - data:/usr/share/elasticsearch/data
      - tls:/usr/share/elasticsearch/config/certs:ro
    ports:
      - 127.0.0.1:9200:9200
    healthcheck:
      test: >-
        curl --silent --fail --cacert config/certs/certificate.pem
        --user "elastic:$$ELASTIC_PASSWORD"
        'https://localhost:9200/_cluster/health?wait_for_status=yellow&timeout=1s'
      interval: 5s
      start_period: 3m
    restart: unless-stopped

  # Makes the user that the app signs in as, which can reach the collection "music" alone.
  account:
    image: *elasticsearch
    depends_on:
      elasticsearch: { condition: service_healthy }
    environment:
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in .env, as docs/cluster.md shows}
      OVERHEARD_PASSWORD: ${OVERHEARD_PASSWORD:?set it in .env, as docs/cluster.md shows}
    volumes:
      - authority:/authority:ro
    entrypoint: [sh, -ec]
    command:
      - |
        put() {
          curl --silent --show-error --fail --retry 5 --cacert /authority/ca.pem \
            --user "elastic:$$ELASTIC_PASSWORD" --header 'Content-Type: application/json' \
            --request PUT --data "$$2" "https://elasticsearch:9200/_security/$$1"
        }
        put role/overheard '{"cluster": ["monitor"],
          "indices": [{"names": ["music.*"], "privileges": ["manage", "read", "write"]}]}'
        put user/overheard "{\"password\": \"$$OVERHEARD_PASSWORD\", \"roles\": [\"overheard\"]}"

  overheard:
    build: .
    depends_on:
      account: { condition: service_completed_successfully }
    environment:
      OVERHEARD_COLLECTION: https://elasticsearch:9200/music
      OVERHEARD_CA_FILE: /authority/ca.pem
      OVERHEARD_USER: overheard
      OVERHEARD_PASSWORD: ${OVERHEARD_PASSWORD:?set it in .env, as docs/cluster.md shows}
      OVERHEARD_TOKEN: ${OVERHEARD_TOKEN:?set it in .env, as docs/cluster.md shows}
    volumes:
      - authority:/authority:ro
    ports:
      - 127.0.0.1:8000:8000
    cap_drop: [ALL]
    restart: unless-stopped

  # Optional: docker compose --profile kibana up --detach
  kibana-account:
    profiles: [kibana]
    image: *elasticsearch
    depends_on:
      elasticsearch: { condition: service_healthy }
    environment:
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in .env, as docs/cluster.md shows}
      # Compose would ask for a required variable even with the profile off.
      KIBANA_PASSWORD: ${KIBANA_PASSWORD:-}
    volumes:
      - authority:/authority:ro
    entrypoint: [sh, -ec]
    command:
      - |
        : "$${KIBANA_PASSWORD:?set it in .env, as docs/cluster.md shows}"
        curl --silent --show-error --fail --retry 5 --cacert /authority/ca.pem \
          --user "elastic:$$ELASTIC_PASSWORD" --header 'Content-Type: application/json' \
          --data "{\"password\": \"$$KIBANA_PASSWORD\"}" \
          https://elasticsearch:9200/_security/user/kibana_system/_password

  kibana:
    profiles: [kibana]
    image: docker.elastic.co/kibana/kibana:9.5.4
    depends_on:
      kibana-account: { condition: service_completed_successfully }
    environment:
      ELASTICSEARCH_HOSTS: https://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: ${KIBANA_PASSWORD:-}
      ELASTICSEARCH_SSL_CERTIFICATEAUTHORITIES: /authority/ca.pem
    volumes:
      - authority:/authority:ro
    ports:
      - 127.0.0.1:5601:5601
    restart: unless-stopped

volumes:
  authority:
  data:
  tls:
