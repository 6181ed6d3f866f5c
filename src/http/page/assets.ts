import { createHash } from 'node:crypto';
import { SCRIPT } from './script.js';

export const STYLE = `
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#17202c;--soft:#586474;--line:#e1e5ea;--link:#1d58c4;
--ok:#13734b;--pull:#1b8a72;--warning:#935400;--late:#d98a0b;--critical:#c02626;--unknown:#6d3fc0;--info:#1d58c4}
@media(prefers-color-scheme:dark){:root{--page:#0f141b;--card:#171e28;--ink:#e7ebf0;--soft:#9ba7b6;--line:#2a3441;
--link:#8ab4ff;--ok:#5ed19b;--pull:#45c4a8;--warning:#f2b552;--late:#e0a030;--critical:#ff8a84;--unknown:#c1a3ff;--info:#8ab4ff}}
*{box-sizing:border-box}
[hidden]{display:none!important}
body{margin:0 auto;max-width:1240px;padding:0 24px 40px;background:var(--page);color:var(--ink);overflow-wrap:anywhere;
font:14px/1.45 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;font-variant-numeric:tabular-nums}
a{color:var(--link);text-decoration:none}
a:hover{text-decoration:underline}
:focus-visible{outline:2px solid var(--link);outline-offset:2px}
h1{margin:10px 0 14px;font-size:26px;line-height:1.2;letter-spacing:-.02em}
h1 .badge{margin-left:8px;vertical-align:middle;letter-spacing:0}
h2{margin:0 0 12px;font-size:15px}
p{margin:0}
small,.soft,dt,header p{color:var(--soft);font-weight:400}
small{display:block;font-size:12px}
header{display:flex;flex-wrap:wrap;gap:4px 16px;align-items:center;justify-content:space-between;padding:18px 0}
.brand{display:flex;gap:8px;align-items:center;color:inherit;font-size:17px;font-weight:700}
.brand svg{width:24px;height:24px}
.card{margin-bottom:16px;padding:16px;border:1px solid var(--line);border-radius:10px;background:var(--card)}
.flush{padding:0;overflow:clip}
.flush h2{margin:16px 16px 10px}
.notice{border-left:4px solid var(--tone,var(--warning))}
.notice p+p{margin-top:6px}
.critical{--tone:var(--critical)}.warning{--tone:var(--warning)}.unknown{--tone:var(--unknown)}.info{--tone:var(--info)}
.ok,.resolved{--tone:var(--ok)}.late,.snoozed,.waiting,.off{--tone:var(--soft)}
.badge{display:inline-flex;gap:6px;align-items:center;padding:2px 10px 2px 7px;border-radius:99px;white-space:nowrap;
background:color-mix(in srgb,var(--tone) 13%,transparent);color:var(--tone);font-size:13px;font-weight:600}
.badge.critical{background:var(--tone);color:var(--card)}
.badge svg{width:14px;height:14px;fill:none;stroke:currentColor;stroke-width:1.8;stroke-linecap:round;stroke-linejoin:round}
.tools{display:flex;flex-wrap:wrap;gap:12px;align-items:center;justify-content:space-between;margin-bottom:16px}
nav,form{display:flex;flex-wrap:wrap;gap:8px;align-items:center}
nav .badge{padding:6px 12px 6px 10px}
input,button{padding:7px 12px;border:1px solid var(--line);border-radius:8px;background:var(--card);color:inherit;font:inherit}
input{flex:1;width:260px;min-width:0}
table,thead,tbody{display:block;width:100%}
tr{display:grid;gap:2px 16px;align-items:center;padding:10px 16px}
tbody tr{border-top:1px solid var(--line);content-visibility:auto;contain-intrinsic-size:auto 60px}
th,td{min-width:0;padding:0;text-align:left}
thead th{color:var(--soft);font-size:12px;font-weight:600}
.objects tr{grid-template-columns:104px minmax(110px,1fr) 128px 128px 128px minmax(330px,2.5fr)}
.objects tbody th{font-weight:600}
.objects tbody tr:hover{background:color-mix(in srgb,var(--ink) 3%,transparent)}
.remarks{grid-column:2/-1;margin-top:4px;padding-left:10px;border-left:2px solid var(--tone);font-size:13px}
.met{color:var(--ok)}
.none{padding:28px 16px;border-top:1px solid var(--line);color:var(--soft);text-align:center}
.history tr{grid-template-columns:156px 92px 1fr 80px;align-items:baseline;padding-block:7px;contain-intrinsic-size:auto 36px}
.history tr>:last-child{text-align:right}
.label{color:var(--tone,inherit);font-weight:600}
dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(140px,1fr));gap:14px 16px}
dl.card{margin-top:0}
dt{font-size:12px}
dd{margin:0;font-weight:600}
svg{display:block}
svg text{fill:var(--soft);font-size:11px;font-weight:400}
.strip{width:100%;height:32px;overflow:visible}
.axis{width:100%;height:16px;margin-bottom:2px;overflow:visible}
.strip path{vector-effect:non-scaling-stroke}
.grid{stroke:var(--line);fill:none}
.m-pull{fill:var(--pull);stroke:var(--pull);stroke-width:4;stroke-linejoin:round}
.m-skip{stroke:var(--ink);stroke-width:9;stroke-linecap:round}
.m-hole{stroke:var(--card);stroke-width:6;stroke-linecap:round}
.m-hold{fill:var(--critical);stroke:var(--card);stroke-width:2;paint-order:stroke}
.m-late{fill:var(--late);opacity:.22}
.m-rule{stroke:var(--late);stroke-width:3}
.m-problem{stroke:var(--unknown);stroke-width:3;stroke-dasharray:3 2}
.legend{display:flex;flex-wrap:wrap;gap:4px 18px;margin:0;padding:0;color:var(--soft);font-size:12px;list-style:none}
.legend li{display:flex;gap:4px;align-items:center}
.legend .strip{width:22px;height:22px}
#results .legend{margin-bottom:16px}
.card .legend{margin-top:12px}
.charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(330px,100%),1fr));gap:0 16px}
.chart{margin-bottom:6px;padding:0 8px 0 58px}
.chart svg{width:100%;height:176px;overflow:visible}
.usual{fill:var(--pull);opacity:.16}
.deadline{stroke:var(--late);stroke-width:1.5;stroke-dasharray:5 4}
.dot{fill:var(--pull)}.odd{fill:var(--late)}
.s-pull{fill:var(--pull)}.s-skip{fill:var(--card);stroke:var(--ink);stroke-width:1.5}.s-hold{fill:var(--critical)}
#outdated{position:sticky;top:8px;z-index:1}
body:has(#outdated:not([hidden])) main{opacity:.55;filter:grayscale(1)}
h1+p.soft{margin:-6px 0 12px}
.help{white-space:nowrap}
dl .wide{grid-column:1/-1}
code,pre{font:12.5px/1.5 ui-monospace,Consolas,monospace}
code{padding:1px 5px;border-radius:4px;background:color-mix(in srgb,var(--ink) 7%,transparent)}
pre{margin:8px 0;padding:12px;overflow:auto;border-radius:8px;background:var(--page)}
pre code{padding:0;background:none}
summary{margin-top:10px;color:var(--link);cursor:pointer}
.button{display:inline-block;padding:7px 14px;border:1px solid var(--line);border-radius:8px;font-weight:600;white-space:nowrap}
button{cursor:pointer}
.primary{border-color:var(--link);background:var(--link);color:var(--card);font-weight:600}
.offers{display:flex;flex-wrap:wrap;gap:8px;margin:0;padding:0;list-style:none}
.offers .wide{display:flex;flex:1 0 100%;flex-wrap:wrap;gap:2px 10px;align-items:baseline}
.offers+small{margin-top:10px}
.prose{max-width:780px}
.prose p,.prose ul,.prose ol{margin:0 0 10px}
article h2{margin-top:28px;font-size:19px}
article h3{margin:22px 0 6px;scroll-margin-top:16px}
article h3:target{color:var(--warning)}
.confirm{display:grid;gap:12px;margin:16px 0 6px}
.confirm label{font-weight:600}
.confirm input{display:block;width:100%;margin:4px 0;font-weight:400}
.confirm input[type=hidden]{display:none}
.pairs tr{grid-template-columns:minmax(156px,1fr) 4fr;align-items:baseline;padding-block:7px;contain-intrinsic-size:auto 36px}
.files tr{grid-template-columns:2fr 110px 156px 4fr;align-items:baseline;padding-block:7px;contain-intrinsic-size:auto 36px}
.objects.groups tr{grid-template-columns:104px minmax(110px,1fr) 128px 4fr;align-items:baseline}
.empty{padding:0 16px 16px}
.pages{justify-content:center;gap:32px;padding:14px}
.sheet:not(:target),body:has(.sheet:target) #overview{display:none}
.sheet{scroll-margin-top:100px}
@media(max-width:1100px){
body{padding:0 12px 24px}
h1{font-size:22px}
form{flex:1 0 100%}
input{font-size:16px}
.objects tr{grid-template-columns:repeat(3,1fr);gap:8px;align-items:start;padding:12px}
.objects tbody tr{contain-intrinsic-size:auto 170px}
.objects thead th:not(:last-child),.history thead,.objects td small:not(.met),.axis .minor{display:none}
.objects tbody th{grid-area:1/1/2/3}
.objects td:first-child{grid-area:1/3;text-align:right}
.objects td[data-label]{font-size:13px}
td[data-label]::before{content:attr(data-label);display:block;color:var(--soft);font-size:11px}
.time,.remarks{grid-column:1/-1}
.history tr{grid-template-columns:auto 1fr auto}
.history .detail{grid-area:2/1/3/-1}
.pairs tr{grid-template-columns:1fr}
.files tr{grid-template-columns:1fr 2fr}
.files thead,.groups thead{display:none}
.files tr>:is(th,:last-child),.groups tr>:last-child{grid-column:1/-1}
.objects.groups tr{grid-template-columns:repeat(3,1fr)}
}`;

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The Content Security Policy. It allows only the page's own style and script. */
export const POLICY = [
  "default-src 'none'",
  `style-src ${hashOf(STYLE)}`,
  `script-src ${hashOf(SCRIPT)}`,
  'img-src data:',
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
].join('; ');
