#!/bin/sh
# Runs as root when a VM boots. Once the user can reach Docker, it publishes the
# host key in two ways that only the project's members can read: on the serial
# console and as a guest attribute. Not every image does that by itself.
user='@USER@'

until id "$user" >/dev/null 2>&1 && docker version >/dev/null 2>&1; do
	sleep 0.2
done
usermod -aG docker "$user"

# Container-Optimized OS admits only SSH and published ports, which would shut out the
# load for a service on the host's network. The run's own firewall rules say who gets here.
iptables -w -A INPUT -p tcp -j ACCEPT

# What sshd serves is surer than its files, whose place differs between images.
host_key() {
	{
		ssh-keyscan -t ed25519 -p '@PORT@' 127.0.0.1
		cat /mnt/stateful_partition/etc/ssh/ssh_host_ed25519_key.pub /etc/ssh/ssh_host_ed25519_key.pub
	} 2>/dev/null | grep -o 'ssh-ed25519 [A-Za-z0-9+/=]*' | head -n 1
}
until key=$(host_key) && [ -n "$key" ]; do
	sleep 0.2
done

echo "cperf-host-key $key"
curl --silent --show-error --retry 3 --request PUT --header 'Metadata-Flavor: Google' --data "${key#* }" \
	http://metadata.google.internal/computeMetadata/v1/instance/guest-attributes/hostkeys/ssh-ed25519
