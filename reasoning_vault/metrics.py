from prometheus_client import Counter

reads = Counter("thinkvault_vault_reads", "Records opened for a reviewer")
denials = Counter("thinkvault_vault_denials", "Requests to the vault that were refused", ["cause"])
