# Build the binary first: CGO_ENABLED=0 go build -o bin/service .
FROM scratch
COPY bin/service /service
ENTRYPOINT ["/service"]
