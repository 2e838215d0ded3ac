apiVersion: v2
name: olm-repair
description: Finds stuck OLM operators, and repairs them in place. It only observes until you choose repairs.
type: application
version: 0.4.1
appVersion: 0.4.1
