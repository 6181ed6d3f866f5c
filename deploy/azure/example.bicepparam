using 'main.bicep'

param image = 'contoso.azurecr.io/landfall:0.3.0'
param registry = { name: 'contoso', resourceGroup: 'shared' }
param keyVault = { name: 'kv-contoso', resourceGroup: 'shared' }
param sources = [{ name: 'contosoinbox', resourceGroup: 'suppliers', containers: ['inbox'] }]
param events = 'queue'

// landfall config save deploy/azure/project.yaml
param configuration = loadTextContent('project.yaml')
