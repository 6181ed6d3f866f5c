metadata description = 'Landfall on Azure Container Apps, fed by Event Grid through an Event Hub.'

import { roles } from 'roles.bicep'

type existingResource = {
  name: string
  resourceGroup: string
}

type sourceAccount = {
  @description('An existing storage account in this subscription.')
  name: string
  resourceGroup: string
  @description('The containers that suppliers write to.')
  @minLength(1)
  containers: string[]
  @description('The account\'s region, if it is not `location`.')
  location: string?
  @description('The account\'s system topic, if it already has one. It needs a system-assigned identity.')
  topic: string?
}

@description('The prefix of every resource name: lower-case letters, digits and single hyphens.')
@minLength(3)
@maxLength(20)
param name string = 'landfall'

param location string = resourceGroup().location

@description('The image built from deploy/Dockerfile, with its registry and tag.')
param image string

@description('The container registry that holds the image. Leave it out for a public image.')
param registry existingResource?

@description('The project as one file, from `landfall config save`. Leave it out if the image has it in /config.')
@secure()
param configuration string = ''

param sources sourceAccount[]

@description('The vault that holds the secrets which the configuration names. It must use Azure roles.')
param keyVault existingResource?

@minValue(1)
@maxValue(32)
param replicas int = 1

@description('The number of Event Hub partitions. At most this many replicas get work. It cannot be changed later.')
@minValue(1)
@maxValue(32)
param partitions int = 4

var suffix = uniqueString(resourceGroup().id, name)

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

resource storage 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'landfall${suffix}'
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    allowBlobPublicAccess: false
    allowSharedKeyAccess: false
    minimumTlsVersion: 'TLS1_2'
    supportsHttpsTrafficOnly: true
  }

  resource blobs 'blobServices' = {
    name: 'default'

    resource state 'containers' = {
      name: 'state'
    }

    resource deadLetters 'containers' = {
      name: 'dead-letters'
    }
  }
}

resource namespace 'Microsoft.EventHub/namespaces@2024-01-01' = {
  name: '${name}-${suffix}'
  location: location
  // Basic has no consumer groups, and keeps events for one day.
  sku: { name: 'Standard', tier: 'Standard', capacity: 1 }
  properties: { disableLocalAuth: true, minimumTlsVersion: '1.2' }

  resource hub 'eventhubs' = {
    name: 'blob-events'
    properties: { partitionCount: partitions, messageRetentionInDays: 7 }

    resource consumers 'consumergroups' = {
      name: 'landfall'
    }
  }
}

resource writesState 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(storage::blobs::state.id, identity.id, roles.blobContributor)
  scope: storage::blobs::state
  properties: {
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.blobContributor)
  }
}

resource readsHub 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(namespace::hub.id, identity.id, roles.hubReceiver)
  scope: namespace::hub
  properties: {
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.hubReceiver)
  }
}

module readsSecrets 'vaultAccess.bicep' = if (keyVault != null) {
  name: '${name}-vault-${suffix}'
  scope: resourceGroup(keyVault.?resourceGroup ?? resourceGroup().name)
  params: { name: keyVault.?name ?? '', principalId: identity.properties.principalId }
}

module pullsImage 'registryAccess.bicep' = if (registry != null) {
  name: '${name}-registry-${suffix}'
  scope: resourceGroup(registry.?resourceGroup ?? resourceGroup().name)
  params: { name: registry.?name ?? '', principalId: identity.properties.principalId }
}

module feeds 'source.bicep' = [
  for source in sources: {
    name: '${name}-source-${uniqueString(suffix, source.name)}'
    scope: resourceGroup(source.resourceGroup)
    params: {
      accountName: source.name
      containers: source.containers
      location: source.?location ?? location
      existingTopic: source.?topic
      readerId: identity.properties.principalId
      destination: {
        resourceGroup: resourceGroup().name
        namespace: namespace.name
        hub: namespace::hub.name
        storage: storage.name
        deadLetters: storage::blobs::deadLetters.name
      }
    }
  }
]

// The resources that this template created, as settings in a main file. They override the project's settings.
var overrides = {
  Keyvault: keyVault == null ? '' : readsSecrets.outputs.url
  State: '${storage.properties.primaryEndpoints.blob}${storage::blobs::state.name}'
  Events: {
    EventHub: {
      Namespace: namespace.properties.serviceBusEndpoint
      Name: namespace::hub.name
      ConsumerGroup: namespace::hub::consumers.name
    }
  }
}

module app 'app.bicep' = {
  name: '${name}-app'
  params: {
    name: name
    location: location
    image: image
    isImagePrivate: registry != null
    identityName: identity.name
    replicas: replicas
    configuration: configuration
    overrides: string(overrides)
  }
  dependsOn: [writesState, readsHub, pullsImage]
}

@description('Give this identity the Contributor role in the Fabric workspace.')
output identityName string = identity.name
output principalId string = identity.properties.principalId

@description('Save this as a file, and pass it with a second -c to use the same state from elsewhere.')
output overrides object = overrides
