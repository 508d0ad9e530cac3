# Any Debian-like image with Python 3.11 or newer as python3, its venv module and CA certificates.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# pip stays outside the environment that is shipped.
RUN python3 -m venv /opt/pip && python3 -m venv --without-pip /opt/basalt
WORKDIR /src
COPY requirements.txt .
RUN /opt/pip/bin/pip --python /opt/basalt/bin/python install --no-compile --no-deps --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY operator operator
RUN /opt/pip/bin/pip --python /opt/basalt/bin/python install --no-compile --no-deps .

# A new node pulls the image before a replica can start there, so what Basalt never loads is left out. No file is edited.
# `scripts/test --release` runs Basalt on what remains.
#   rich:       Basalt prints no Markdown and highlights no code.
#   kubernetes: It only reads credentials. Of its generated classes, kopf imports three models.
#   botocore:   The signers stay, with the descriptions of STS, SQS and RDS.
#   holidays:   Basalt asks for the English names.
#   All:        Their own tests, type stubs, and the sources of modules that come compiled.
# The bytecode has no column numbers, which compress badly. A traceback still shows each line.
RUN /opt/pip/bin/pip --python /opt/basalt/bin/python uninstall --yes markdown-it-py mdurl pygments \
    && cd /opt/basalt/lib/python3*/site-packages \
    && rm -r kubernetes/aio kubernetes/client/api/*_api.py \
    && find kubernetes/client/models -type f ! -name __init__.py \
        ! -name v1_object_meta.py ! -name v1_owner_reference.py ! -name v1_managed_fields_entry.py -delete \
    && find botocore/data -mindepth 1 -maxdepth 1 -type d ! -name sts ! -name sqs ! -name rds -exec rm -r {} + \
    && find holidays/locale -mindepth 1 -maxdepth 1 ! -name en_US -exec rm -r {} + \
    && find . -type d -name tests -prune -exec rm -r {} + \
    && find . -type f \( -name '*.pyi' -o -name '*.pyx' -o -name '*.px[di]' -o -name '*.[ch]' \) -delete \
    && PYTHONNODEBUGRANGES=1 python3 -m compileall -q -f -j 0 --invalidation-mode unchecked-hash /opt/basalt/lib

FROM ${BASE}
# Python's own images come without the standard library's bytecode, and a read-only root cannot cache it.
RUN PYTHONNODEBUGRANGES=1 python3 -m compileall -q \
    -x '/(site-packages|tests?|distutils|idlelib|lib2to3|pydoc_data|tkinter|turtledemo)/' \
    "$(python3 -B -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=build /opt/basalt /opt/basalt
# An empty PYTHONTZPATH leaves the pinned tzdata package as the only source of time zones.
ENV PATH=/opt/basalt/bin:$PATH PYTHONTZPATH="" PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["basalt"]
CMD ["operator", "--listen=:8080"]
