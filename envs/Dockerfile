# From the repository's root:  docker build --file envs/Dockerfile --tag oncostrat .
# Untested. The image holds VarScan, whose licence forbids commercial use.
FROM debian:12-slim
COPY . /opt/oncostrat
RUN /opt/oncostrat/scripts/setup && rm -rf /var/lib/apt/lists /root/.cache /root/.m2
ENV PATH=/opt/oncostrat/.venv/bin:$PATH LANG=C.UTF-8
ENTRYPOINT ["oncostrat"]
