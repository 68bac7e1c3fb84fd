image: registry.example.com/metrics-operator
replicas: 1
# Whether to scrape the cluster's DNS server, through a Service in kube-system.
scrapeDNS: false
