# yaml-language-server: $schema=../schemas/key.json
#
# An example: a person. Only a human may approve, or hold several roles.
# Nobody holds the private half. Enrol your own with: gate key new NAME --role ROLE --home DIR
kind: human
roles: [approver, operator]
teams: [maintainers] # also @acme/maintainers in CODEOWNERS
logins: [dana-acme] # @dana-acme in CODEOWNERS
emails: [dana@example.com]
keys:
  - jwk: { kty: OKP, crv: Ed25519, x: "8en0PJA5NDv0-u85gtJQFL62ebHwSBip2m_SVDZeSKA" }
