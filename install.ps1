# Installs Bea from this folder, or from BEA_SOURCE (a git+ URL), into an environment of her own. Then runs `bea setup`,
# which gets this script's arguments. BEA_EXTRAS narrows the skills, as in memory,telegram.

function Stop-Install([string]$Why) {
    [Console]::Error.WriteLine("Error: $Why")
    exit 1
}

$place = if ($env:BEA_INSTALL_DIR) { $env:BEA_INSTALL_DIR } else { Join-Path $env:LOCALAPPDATA 'Programs\bea' }
$extras = if ($env:BEA_EXTRAS) { $env:BEA_EXTRAS } else { 'all' }
$onWindows = $env:OS -eq 'Windows_NT'
$programs = Join-Path $place $(if ($onWindows) { 'Scripts' } else { 'bin' })

if ($env:BEA_SOURCE) {
    $requirement = "bea[$extras] @ $env:BEA_SOURCE"
} elseif ($PSScriptRoot -and (Test-Path -LiteralPath (Join-Path $PSScriptRoot 'core/src/bea'))) {
    $requirement = "${PSScriptRoot}[$extras]"
} else {
    Stop-Install 'Run this from a clone of Bea, or set BEA_SOURCE to her git+ URL.'
}

$probe = 'import sys; (3, 11) <= sys.version_info < (3, 14) and print(sys.executable)'
$python = $null
foreach ($candidate in 'py -3.13', 'py -3.12', 'py -3.11', 'python', 'python3') {
    $program, $version = $candidate.Split(' ')
    if (-not $python -and (Get-Command $program -ErrorAction SilentlyContinue)) {
        $python = & $program $version -c $probe 2>$null
    }
}
if (-not $python) { Stop-Install 'Bea needs Python 3.11, 3.12 or 3.13. Install one from python.org, and run this again.' }

Write-Output "Installing Bea in $place..."
if (-not (Test-Path -LiteralPath $programs)) { & $python -m venv $place }
& (Join-Path $programs 'python') -m pip install $requirement
if (-not $?) { Stop-Install 'The install failed. The lines above say why.' }

Write-Output "Add $programs to your Path, to run her as: bea"
& (Join-Path $programs 'python') -m bea setup @args
exit $LASTEXITCODE
