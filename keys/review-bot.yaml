# yaml-language-server: $schema=../schemas/key.json
#
# An example: a reviewing agent.
# Nobody holds the private half. Enrol your own with: gate key new NAME --role ROLE --home DIR
kind: agent
roles: [reviewer]
owner: dana
family: google
keys:
  - jwk: { kty: OKP, crv: Ed25519, x: "VK7DnbFCgN_uZZlcXF2IYgU7vsPBnNcGu1bPQkJk_80" }
