"""The stage's part of `bea doctor`. It changes nothing, and opens no question in VTube Studio."""

import anyio

import bea
from bea_obs.obs import client as obs_client
from bea_obs.obs.painter import MEDIA
from bea_obs.pictures.album import VIDEOS
from bea_obs.settings import Settings
from bea_obs.vtube import client as vtube_client
from bea_obs.vtube.rig import Rig
from bea_obs.wardrobe import Wardrobe


async def examine(host: bea.Host) -> list[bea.Finding]:
    settings: Settings = host.settings
    wardrobe = await anyio.to_thread.run_sync(Wardrobe.open, settings, host)
    findings = [bea.Finding(problem, "warning") for problem in wardrobe.problems]
    if wardrobe.model:
        findings.append(bea.Finding(f"Her model is {wardrobe.model[1].title}."))
    elif settings.avatar_backend == "png":
        whose = (
            "the default Bea" if wardrobe.album.is_default else f"{len(set(wardrobe.album.files.values()))} pictures"
        )
        findings.append(bea.Finding(f"Her avatar is {whose}."))
    if settings.uses_browser and not any(skill.name == "dashboard" and skill.enabled for skill in host.owner.skills()):
        findings.append(bea.Finding("The browser source works only while the dashboard runs: `bea --web`.", "warning"))
    for check, is_used in ((_obs, settings.uses_obs), (_vtube_studio, settings.avatar_backend == "vtube_studio")):
        try:
            findings += await check(host, wardrobe) if is_used else []
        except bea.BeaError as error:
            findings.append(bea.Finding(str(error), "fault"))
    return findings


async def _obs(host: bea.Host, wardrobe: Wardrobe) -> list[bea.Finding]:
    settings = wardrobe.settings
    async with obs_client.connect(settings) as obs:
        findings = [bea.Finding(f"OBS {(await obs.ask('GetVersion'))['obsVersion']} answers.")]
        kinds = {each["inputName"]: each["inputKind"] for each in (await obs.ask("GetInputList"))["inputs"]}
    has_videos = any(path.suffix.casefold() in VIDEOS for path in wardrobe.album.files.values())
    wanted: dict[str, tuple[str, tuple[str, ...]]] = {}
    if settings.pictures_in_obs:
        wanted[settings.obs_avatar_source] = ("media", (MEDIA,)) if has_videos else ("picture", ("image_source", MEDIA))
    if settings.caption_backend == "obs":
        wanted[settings.obs_text_source] = ("text", ("text_",))
    for name, (sort, fitting) in wanted.items():
        if name not in kinds:
            findings.append(bea.Finding(f"OBS has no source named {name}. Run `bea obs setup`.", "fault"))
        elif not kinds[name].startswith(fitting):
            findings.append(bea.Finding(f"{name} in OBS is a {kinds[name]}. Replace it with a {sort} source.", "fault"))
    return findings


async def _vtube_studio(host: bea.Host, wardrobe: Wardrobe) -> list[bea.Finding]:
    async with vtube_client.connect(wardrobe.settings, host) as studio:
        if not await studio.sign_in():
            return [bea.Finding("VTube Studio has not allowed Bea yet. Start her, and click Allow there.", "warning")]
        rig = await Rig.read(studio, wardrobe.settings)
    if not rig.model:
        return [bea.Finding("VTube Studio has no model loaded. Load one.", "warning")]
    shown = ", ".join(f"{mood} as {name}" for mood, name in rig.faces.items() if name) or "no mood; set vts_expressions"
    return [bea.Finding(f"{rig.model} shows {shown}."), *(bea.Finding(problem, "warning") for problem in rig.problems)]
