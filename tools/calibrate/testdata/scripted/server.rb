# The Ruby service that `make calibrate` profiles.
require 'json'
require 'socket'

UNITS = 150
AUDIT_UNITS = UNITS * Integer(ENV.fetch('AUDIT_PCT', '0')) / 100

def work(units)
  (1..units).map { |i| JSON.parse(JSON.generate({ id: i, name: "item-#{i}", tags: %w[new sale] }))['name'] }.last
end

# The function that a profile should name.
def audit
  work(AUDIT_UNITS)
end

def serve(client)
  while client.gets("\r\n\r\n")
    body = work(UNITS)
    audit
    client.write("HTTP/1.1 200 OK\r\nContent-Length: #{body.bytesize}\r\n\r\n#{body}")
  end
ensure
  client.close
end

server = TCPServer.new(8080)
loop { Thread.new(server.accept) { |client| serve(client) } }
