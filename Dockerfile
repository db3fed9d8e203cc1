FROM python:3.11-slim-bookworm AS build
# The CPU build of PyTorch. For a GPU, pass the index of the CUDA build that suits its driver.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv /opt/fiducial
ENV PATH=/opt/fiducial/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .
RUN pip install --no-deps --constraint constraints.txt --index-url "$TORCH_INDEX" torch
COPY . .
RUN pip install --constraint constraints.txt ".[server,pacs]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home fiducial && install -d -o fiducial -m 700 /data
COPY --from=build /opt/fiducial /opt/fiducial
ENV PATH=/opt/fiducial/bin:$PATH FIDUCIAL_HOME=/data HF_HOME=/data/pretrained PYTHONUNBUFFERED=1
ENV FIDUCIAL_PUBLIC_URL=http://localhost:8000
USER fiducial
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["fiducial", "start", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
