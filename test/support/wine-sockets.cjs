// Wine 8 lacks two socket options, without which every `fetch` fails.
const { noDeprecation } = process;
process.noDeprecation = true;
const { prototype } = process.binding("tcp_wrap").TCP;
if (!noDeprecation) process.noDeprecation = false;
prototype.setKeepAlive = () => 0;
prototype.setTypeOfService = () => 0;
