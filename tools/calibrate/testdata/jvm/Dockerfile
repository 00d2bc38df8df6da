ARG JDK_IMAGE=eclipse-temurin:17-jdk
FROM ${JDK_IMAGE}
WORKDIR /app
COPY Statements.java .
RUN javac Statements.java
EXPOSE 8080
CMD ["java", "-Xmx256m", "-Dsun.net.httpserver.nodelay=true", "Statements"]
