# yaml-language-server: $schema=../schemas/key.json
#
# An example: a reviewing agent in a team, pinned to a model.
# Nobody holds the private half. Enrol your own with: gate key new NAME --role ROLE --home DIR
kind: agent
roles: [reviewer]
teams: [security] # a policy names it as "@security"
owner: dana
family: openai
models: [large-2] # its verdicts approve only when this model answered
keys:
  - jwk: { kty: OKP, crv: Ed25519, x: "O2dooTQOiIZFMUekp2ieSoucYBa_1IPxB2d926VesM0" }
