# Debian's servers, started as their official images start them. .ci/runtime-images builds these.
ARG BASE

FROM ${BASE} AS redis
USER redis
WORKDIR /var/lib/redis
EXPOSE 6379
CMD ["redis-server", "--protected-mode", "no"]

FROM ${BASE} AS postgres
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
RUN install -d -o postgres -g postgres -m 700 "$PGDATA" /run/postgresql
COPY start-postgres.sh /usr/local/bin/
USER postgres
EXPOSE 5432
STOPSIGNAL SIGINT
CMD ["start-postgres.sh"]

FROM ${BASE} AS mariadb
RUN install -d -o mysql -g mysql /run/mysqld
COPY start-mariadb.sh /usr/local/bin/
USER mysql
EXPOSE 3306
CMD ["start-mariadb.sh"]
