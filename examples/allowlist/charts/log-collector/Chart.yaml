apiVersion: v2
name: log-collector
description: Collects the logs of every node.
version: 1.9.3
