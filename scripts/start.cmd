@echo off
rem Installs Fiducial into .venv on the first run, and starts it with the options given.
cd /d "%~dp0.."
if not exist .venv\Scripts\python.exe py -3 -m venv .venv || exit /b 1
fc /b constraints.txt .venv\constraints.txt >nul 2>&1 || (
  .venv\Scripts\python -m pip install --quiet --constraint constraints.txt --editable ".[pacs]" || exit /b 1
  copy /y constraints.txt .venv >nul
)
.venv\Scripts\fiducial start %*
