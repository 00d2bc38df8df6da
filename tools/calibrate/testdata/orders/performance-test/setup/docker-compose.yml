services:
  service:
    build: ../..
    ports: ["8080:8080"]
    depends_on: [db]
    environment:
      N_PLUS_ONE: ${N_PLUS_ONE:-0}
  db:
    image: ${MARIADB_IMAGE:-mariadb:10.11}
    environment:
      MARIADB_ALLOW_EMPTY_ROOT_PASSWORD: "1"
      MARIADB_DATABASE: orders
