apiVersion: v2
name: metrics-operator
description: Scrapes metrics, and defines ScrapeTarget and AlertRule.
version: 4.2.0
