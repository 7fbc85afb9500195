extends: [recommended-strict]
telemetry: off
rules:
  # The terms of an instance are its owner's.
  info-license: off
  # The instance under test is on loopback.
  no-server-example.com: off
  no-invalid-parameter-examples: error
  no-invalid-schema-examples: error
