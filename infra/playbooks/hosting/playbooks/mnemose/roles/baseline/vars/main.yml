---
# A stock server answers name look-ups from its neighbours (mDNS, LLMNR), which nothing here needs.
baseline_unneeded_ports: [5353/udp, 5355/tcp, 5355/udp]
