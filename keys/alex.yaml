# yaml-language-server: $schema=../schemas/key.json
#
# An example: a coding agent. The file's name is the identity's.
# Nobody holds the private half. Enrol your own with: gate key new NAME --role ROLE --home DIR
kind: agent
roles: [builder] # an agent or a service holds one role
owner: dana # the person who answers for it
family: anthropic # reviews with other_family need this declared
keys:
  - jwk: { kty: OKP, crv: Ed25519, x: "_jPkxD32AJutLlK9sRX1RuOw3ZV_lSMYZkPIJyoxIc8" }
