# Three CockroachDB nodes with no authentication, on loopback. For the tests and the drill only.
x-node: &node
  image: cockroachdb/cockroach:latest-v25.4
  command: start --insecure --join=roach1,roach2,roach3
  environment:
    COCKROACH_SKIP_ENABLING_DIAGNOSTIC_REPORTING: "true"

services:
  roach1: { <<: *node, hostname: roach1, ports: ["127.0.0.1:26257:26257"] }
  roach2: { <<: *node, hostname: roach2, ports: ["127.0.0.1:26258:26257"] }
  roach3: { <<: *node, hostname: roach3, ports: ["127.0.0.1:26259:26257"] }
