cores: all
# The default scheduler slows to a crawl on thousands of jobs.
scheduler: greedy
rerun-incomplete: true
keep-going: true
