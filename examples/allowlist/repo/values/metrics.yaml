replicas: 2
scrapeDNS: true
