# The default scheduler slows to a crawl on thousands of jobs.
scheduler: greedy
keep-going: true
rerun-incomplete: true
retries: 2
# The Snakefile takes a lock of its own, which a killed run cannot leave behind.
nolock: true
