---
# While an edited record is rolled out: nothing is cleaned up, and what the previous one reached stays open.
services_overlap: false
